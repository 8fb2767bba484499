"""What a person put right in a session's tracks: a log beside the recording, and the layer made from it."""
