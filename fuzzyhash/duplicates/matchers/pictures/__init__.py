"""Pictures: PDQ brings candidates together, and their pixels decide."""
