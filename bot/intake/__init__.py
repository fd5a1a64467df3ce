"""Mail and chat text to clean text, and what the person's own words say: language and job ids."""
