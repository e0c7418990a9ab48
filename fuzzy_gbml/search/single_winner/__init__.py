"""The scorer of the paper methods: the strongest rule decides."""
