"""What the tests of the GPU back end use where there is no GPU."""
