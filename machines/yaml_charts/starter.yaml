# yaml-language-server: $schema=chart.schema.json
name: "${name}"
description: Offers to ask later how something went, and then does.

settings: {wait: 24h}
data: {plan: ""}

events:
  mention:
    description: The user told you of something that they are about to try.
    fields: {plan: "What it is, as words that can follow 'to'."}
    examples: ["I'm about to {plan}", "I am about to {plan}"]
  agree: {description: The user would like to be asked about it., answers: offer, consent: true}
  decline: {description: The user would rather not be asked., answers: offer}

states:
  idle:
    transitions:
      - {event: mention, target: offering, set: {plan: event.plan}, say: offer}
  offering:
    conversation: true
    brief: Take a no as easily as a yes.
    transitions:
      - {event: agree, target: waiting, say: agreed}
      - {event: decline, target: idle, say: declined}
      - {after: 1h, target: idle}
  waiting:
    transitions:
      - {event: ask, after: wait, target: idle, say: ask, rule: R1}

wording:
  en:
    offer: {text: "Shall I ask you tomorrow how it went?", options: ["Yes, please", "No, thanks"]}
    agreed: I will. Good luck!
    declined: All right. Good luck!
    ask: You were going to {plan}. How did it go?

rules:
  en: {R1: "A user who agreed is asked once, {wait} later."}

promises:
  - {rule: R1, text: a user who agreed is asked, when: agree, then: "say:ask"}
