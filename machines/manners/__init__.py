"""The manners pack: quiet hours, crisis, and one conversation at a time. It knows people, but no protocol."""
