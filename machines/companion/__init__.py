"""What the five built-in charts share: their policy, their base class and the words for moods."""
