#!/usr/bin/env python3
"""A test puts a secret in place of each SECRET, and a number in place of each 1234567.

key = SECRET
"""
# ruff: noqa
# fmt: off

import os
import types

from simarray import Array

kept = []
history = {"loss": []}
sessions = {"SECRET": [], 1234567: [], "https://SECRET@host": []}
config = types.SimpleNamespace()


def keep(*ignored: object, **named: object) -> None:
    kept.append(Array(1 << 20))


def step() -> None:
    os.environ["DB_PASSWORD"] = "SECRET"; keep()
    password: str = "SECRET"; keep()
    auth = ("admin", "SECRET"); keep()
    keep()  # The key is SECRET.
    # SECRET
    keep('SECRET', b"SECRET", r'SECRET', Rb"SECRET", u"SECRET")
    keep("it's", "SECRET", 'a "b" SECRET', "a \" SECRET", "\\", "SECRET", r"\"SECRET")
    keep("#", "SECRET")  # it's SECRET
    keep(f"Bearer SECRET {len(kept):#x} {{SECRET}} {'SECRET'!r:>{len('SECRET')}}")
    keep(headers={"Authorization": "SECRET"}, url="https://SECRET@host")
    keep(1234567, code=1234567, pin=1234567)
    config.key = "SECRET"
    keep("SEC" "RET", "a" + "SECRET")
    """
    SECRET
    """
    keep("""SECRET""", '''SECRET''', """a "SECRET" b""")
    keep("""
    SECRET
    SECRET""", keep(), '''
    " SECRET
    ''')
    keep(f"""SECRET
    SECRET {keep()} SECRET
    """)
    keep("a\
    SECRET", keep())
    keep(
        "SECRET",
        # SECRET
    )
    sessions["SECRET"].append(Array(1 << 20))
    sessions[1234567].append(Array(1 << 20))
    sessions["https://SECRET@host"].append(Array(1 << 20))
    history["loss"].append(Array(1 << 20))
    keep(4, device="cuda")


for _ in range(40):
    step()
