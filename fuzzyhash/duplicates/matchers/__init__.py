"""What it means for two documents to match. `base.Matcher` says what each module supplies."""
