"""Transcripts with times that lie beside the audio: TextGrids, ELAN's files and subtitles."""
