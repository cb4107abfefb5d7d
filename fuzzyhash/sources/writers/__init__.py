"""Write the records that are kept, in the format that they came in."""
