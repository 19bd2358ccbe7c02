"""Published data sets whose authors expect to be cited."""

WOWAH_PAPER = (
    "Yeng-Ting Lee, Kuan-Ta Chen, Yun-Maw Cheng and Chin-Laung Lei (2011). World of Warcraft Avatar History Dataset. "
    "In ACM Multimedia Systems, 123-128. doi:10.1145/1943552.1943569"
)
