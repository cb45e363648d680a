"""Pictures of charts, and their description as JSON."""

from turnchart.diagrams.drawing.graphviz import NoGraphviz
from turnchart.diagrams.drawing.palette import stylesheet
from turnchart.diagrams.drawing.picture import Overlay
from turnchart.diagrams.errors import DiagramError
from turnchart.diagrams.model.changes import compare
from turnchart.diagrams.model.describing import describe
from turnchart.diagrams.model.description import Description
from turnchart.diagrams.model.saved import read_description
from turnchart.diagrams.output import draw, render, write_pictures

__all__ = [
    "Description",
    "DiagramError",
    "NoGraphviz",
    "Overlay",
    "compare",
    "describe",
    "draw",
    "read_description",
    "render",
    "stylesheet",
    "write_pictures",
]
