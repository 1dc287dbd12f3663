"""What spotting, recognising and segmenting share: a looping graph, searched over audio with no transcript."""
