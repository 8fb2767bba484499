from .hmm import fit_speed_hmm as fit_speed_hmm
from .network import fit_network as fit_network
