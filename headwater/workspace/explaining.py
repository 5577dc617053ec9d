from headwater.workspace.door import Calls


class Explaining(Calls):
    pass
