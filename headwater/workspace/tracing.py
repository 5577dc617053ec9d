from headwater.workspace.door import Calls


class Tracing(Calls):
    pass
