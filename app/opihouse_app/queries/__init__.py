"""What the pages read, free of Streamlit."""
