"""Work that counts only once it has passed its checks."""
