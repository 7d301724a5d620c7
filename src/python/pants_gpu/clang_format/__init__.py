"""The backend that formats GPU sources."""
