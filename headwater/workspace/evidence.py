from headwater.workspace.door import Calls


class Evidence(Calls):
    pass
