"""Where pointers lead, and what each instruction and function reads and writes."""
