"""Settings for Slack and Matrix."""

from knowledge.schema import Record


class SlackSettings(Record, frozen=True):
    bot_token: str | None = None
    signing_secret: str | None = None
    api_url: str = "https://slack.com/api/"


class MatrixSettings(Record, frozen=True):
    homeserver: str | None = None
