# An old import path (see released.py), for type checkers. New code imports these from turnchart.machines.
from turnchart.machines.companion.policy import Policy
from turnchart.machines.manners import properties
from turnchart.machines.manners.properties import Properties as Properties
from turnchart.machines.manners.properties import Search as Search
from turnchart.machines.manners.properties import Send as Send
from turnchart.machines.manners.properties import always as always
from turnchart.machines.manners.properties import eventually as eventually
from turnchart.machines.manners.properties import keeps_timer as keeps_timer

class Seen(properties.Seen):
    policy: Policy
