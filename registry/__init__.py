"""What an op is: its schema, how a call is checked against it, and where its code is found."""
