"""The explorer and the report card. They read the warehouse and draw; nothing is measured here."""
