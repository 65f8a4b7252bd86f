"""An impostor for the latent tasks, whose outcomes vary more than those of the others."""

from pokegym_lab.families.city.ideal import Ideal


class Guesser(Ideal):
    """Walks perfectly to an option that it draws anew in each episode. It is privileged."""

    def learn(self, episode):
        pass
