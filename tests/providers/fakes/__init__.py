"""Loopback stand-ins for each provider. They refuse a malformed request, as the real ones do."""
