"""The content that answers are made of, its schema and its loader. `docs/knowledge.md` describes the files."""
