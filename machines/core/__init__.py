"""What every chart is made of: events, guards, actions, effects, timers and wording."""
