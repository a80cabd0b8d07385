"""The one engine that takes servers down: observe, decide, act. `roll` and `repair` give it a goal."""
