"""The asr command: parse, call the library, print."""
