"""How much input is read. More gets a refusal, never a silent cut."""

MAX_BYTES = 32 * 2**20
MAX_FILES = 1000
MAX_MAIL_PARTS = 1000
MAX_MAIL_DEPTH = 20
MAX_HTML_ELEMENTS = 20_000
# The parsers for mail and HTML take quadratic time in these.
MAX_HEADER_PARAMETERS = 100
MAX_HTML_ATTRIBUTES = 1000
