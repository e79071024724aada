"""`plan`: a leader arranges the work. Its answer is data, checked strictly and never mended."""
