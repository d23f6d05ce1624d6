"""Questions put to modules and corpora: what differs, what matches, what is alike."""
