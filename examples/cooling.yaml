# yaml-language-server: $schema=../machines/yaml_charts/chart.schema.json
name: cooling
description: Offers once to sleep on a rash step, and asks about it a day later.

settings: {wait: 24h, patience: 2h}
data: {step: {type: text, expires: true}}

events:
  urge:
    description: The user, while upset, is about to do something that is hard to undo. Harming anyone is a crisis instead.
    fields: {step: "What they mean to do, in a few of their own words."}
    examples: ["I'm going to {step} right now", "I want to {step} right now"]
  agree: {description: The user agreed to wait a day., answers: offer, consent: true}
  decline: {description: The user does not want to wait., answers: offer}
  still_sure: {description: "A day on, the user still wants to do it.", answers: revisit}
  let_go: {description: "A day on, the user no longer wants to do it.", answers: revisit}

states:
  idle:
    transitions:
      - {event: urge, target: offering, on: take_floor, set: {step: event.step}, say: offer, rule: K1}
  offering:
    conversation: true
    brief: The choice is theirs. Do not argue, and never tell them to calm down.
    transitions:
      - {event: agree, target: sleeping_on_it, say: agreed}
      - {event: decline, target: left_alone, say: declined}
      - {event: no_reply, after: patience, target: left_alone}
  left_alone:
    transitions:
      - {event: day_over, after: wait, target: idle, set: {step: null}, rule: K1}
  sleeping_on_it:
    transitions:
      - {event: revisit, after: wait, target: revisiting, say: revisit, rule: K2}
      - {event: crisis, target: idle, set: {step: null}}
  revisiting:
    conversation: true
    brief: Either answer is a good one. Do not praise waiting.
    exit: {set: {step: null}}
    transitions:
      - {event: still_sure, target: idle, say: sure}
      - {event: let_go, target: idle, say: eased}
      - {event: no_reply, after: patience, target: idle}

wording:
  en:
    offer: {text: "That's a big step. Will you sleep on it first?", options: ["Yes, I'll wait", "No, I've decided"]}
    agreed: Then it can wait. I'll ask you tomorrow how it looks.
    declined: All right, it's your call. I'm here either way.
    revisit:
      text: You held off when you wanted to “{step}”. Do you still want to?
      options: ["Yes, still sure", "No, it has passed"]
    sure: Then it's a decision, and not just a bad moment. I hope it goes well.
    eased: Then there's nothing to undo. Thanks for telling me.

rules:
  en:
    K1: The offer is made once, and not again for {wait}.
    K2: Only a user who agreed to wait is asked about it, {wait} later.

promises:
  - {rule: K2, text: a user who agreed to wait is asked about it, when: agree, then: ["say:revisit", crisis]}
