"""What to do about it: ``tune``, ``forecast`` and ``compare``, from replays of real nights."""
