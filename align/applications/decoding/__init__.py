"""What spotting, recognising and segmenting share: searching audio that has no transcript."""
