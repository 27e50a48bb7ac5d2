"""`uw-enhance`: one thin file a command. Heavy imports wait until a command runs."""
