"""Transcripts in each format, as utterances of plain text. An utterance with no speaker takes its folder's."""
