"""Where results go: pictures, videos and files."""
