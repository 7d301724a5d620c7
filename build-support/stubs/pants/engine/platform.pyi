class Platform:
    value: str
    @classmethod
    def create_for_localhost(cls) -> Platform: ...
