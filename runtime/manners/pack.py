"""The manners pack."""

from turnchart.machines.core.pack import Pack
from turnchart.machines.manners.conduct import Manners
from turnchart.machines.manners.policy import MannersPolicy
from turnchart.machines.manners.profile import MannersProfile
from turnchart.machines.manners.requests import Requests
from turnchart.machines.manners.safety import Safety

PACK = Pack(
    name="manners",
    spare_charts=[Safety],
    subject_chart=Requests,
    policy=MannersPolicy,
    profile=MannersProfile,
    conduct=Manners(),
    skill="If the user may be in danger, call the tool `crisis` before anything else.",
    turn="turnchart.runtime.manners.turn:HoldsPart",
    measures="turnchart.runtime.manners.measures:measures",
    attention="turnchart.runtime.manners.upkeep:needs",
    actors="turnchart.runtime.manners.actors:MannersActors",
    properties="turnchart.machines.manners.properties:Everywhere",
)
