"""The parts that make and choose rule sets. Each is an ordinary pymoo operator."""
