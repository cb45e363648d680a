# yaml-language-server: $schema=../machines/yaml_charts/chart.schema.json
name: habits
description: Keeps up to three small habits, each with a cue, and asks about them every evening.

settings: {most: 3, slips: 3, stuck: 21, patience: 2h}
# Each of `habits` is [habit, cue, misses, streak]. The first is in hand, and `left` more are to be asked about.
data: {habits: [], left: 0, misses: 0, streak: 0, ignored: 0}

events:
  begin: {description: The user wants to build a habit., examples: [I want to build a habit, new habit]}
  done: {description: The user did it today., answers: ask, examples: [done, I did]}
  skipped: {description: The user did not do it today., answers: ask, examples: [not today, I forgot]}
  cancel: {description: The user does not want a new habit after all., examples: [never mind, cancel]}
  drop: {description: The user wants to give up the habit in hand., examples: [drop it]}

states:
  idle:
    transitions:
      - {event: begin, cond: len(habits) < most, target: planning, on: take_floor}
      - {event: begin, say: full}
      - {event: evening, every: 0 19 * * *, cond: habits and ignored < slips, target: next, set: {left: len(habits)}}
      - {event: user_wrote, cond: ignored, set: {ignored: 0}}
  planning:
    conversation: true
    form: {event: plan, fields: {habit: "The habit, such as 'stretch'.", cue: "When, such as 'after lunch'."}}
    transitions:
      - {cond: filled, target: idle, set: {habits: "habits + [[habit, cue, 0, 0]]"}, say: planned}
      - {cond: gave_up, target: idle}
      - {event: cancel, target: idle, say: dropped}
      - {event: no_reply, after: patience, restart: true, target: idle}
  reviewing:
    conversation: true
    brief: A miss is information, never a failure. Do not scold or cheer.
    transitions:
      - {event: drop, target: next, set: {habits: "habits[1:]"}, say: dropped}
      - {event: no_reply, after: patience, restart: true, target: idle, set: {ignored: ignored + 1}}
    states:
      next:
        transitions:
          - {cond: left > 0, target: asking, set: {"habit, cue, misses, streak": "habits[0]", left: left - 1}, say: ask}
          - {target: idle}
      asking:
        transitions:
          - {event: done, cond: streak + 1 >= stuck, target: next, say: stuck, set: {habits: "habits[1:]"}}
          - {event: done, target: noted, set: {misses: 0, streak: streak + 1}, say: done}
          - {event: skipped, cond: misses + 1 >= slips, target: rethinking, set: {misses: 0, streak: 0}}
          - {event: skipped, target: noted, set: {misses: misses + 1, streak: 0}, say: skipped}
      rethinking:
        form: {event: rethink, fields: {new_cue: "A better time for it, such as 'after lunch'."}}
        transitions: [{cond: filled, target: noted, set: {cue: new_cue}, say: planned}, {cond: gave_up, target: noted}]
      noted:
        transitions: [{target: next, set: {habits: "habits[1:] + [[habit, cue, misses, streak]]", ignored: 0}}]

wording:
  en:
    ask_habit: What small thing would you like to do each day?
    ask_cue: When will you do it? It helps to follow something that you do anyway.
    planned: "That's the plan: {habit}, {cue}. I'll ask in the evenings."
    full: You have {most} going, which is plenty. Once one sticks, there's room.
    ask: {text: "Did you get to it today: {habit}, {cue}?", options: ["Yes, done", "No, not today"]}
    done: Good, that's one more day.
    skipped: No harm done. Tomorrow is another go.
    ask_new_cue: That moment doesn't seem to suit it. When would be easier? Or say “drop it”.
    stuck: That's {stuck} days in a row. It's yours now, so I'll stop asking.
    dropped: All right, I've let that one go.

promises: [{text: there are never too many habits, always: len(habits) <= most}]
searches:
  - {events: [begin, plan: {habit: walk, cue: at noon}, plan, cancel]}
  - {setup: [begin, plan: {habit: walk, cue: at noon}], events: [say_delivered, done, skipped, drop, rethink: {new_cue: now}]}
