"""The requirements, which depend on the C library. No environment marker can name that, so the build looks."""

from packaging.tags import platform_tags
from setuptools import setup

requirements = [
    "attrs>=24.2",
    "cattrs>=25.1",
    "chardet>=7.7,<8",
    "click>=8.2",
    "cronsim>=2.6",
    "jsonschema>=4.18",
    "opencc-py>=1.4",
    "python-statemachine>=3.2.2,<3.3",
    "pyyaml>=6",
    "rich>=13.9",
    "rstr>=3.2",
    "snowballstemmer>=2.2",
    "sqlite-utils>=4.4,<5",
    "standardwebhooks>=1.4",
    "tzdata",
    "tzlocal>=5",
]

if musl := [tag for tag in platform_tags() if tag.startswith("musllinux")]:
    # pygraphviz has no wheel for musl, so pictures are left to `dot`. The tag keeps this build off other systems.
    setup(install_requires=requirements, options={"bdist_wheel": {"plat_name": musl[0]}})
else:
    setup(install_requires=[*requirements, "pygraphviz>=2"])
