"""Runs effects on other machines, through Temporal."""
