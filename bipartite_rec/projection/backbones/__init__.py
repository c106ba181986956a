"""The edges of a projection that chance does not explain, under four models of chance."""
