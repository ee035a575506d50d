"""The papers' figures, AP25/AP50 in percent, as their tables print them.

Zhao and Qi, "Prototypical VoteNet for Few-Shot 3D Point Cloud Object Detection" (`protovote`), and Tang et
al., "Prototypical Variational Autoencoder for Few-shot 3D Point Cloud Object Detection" (`pvae`).
"""

from dataclasses import dataclass

Column = tuple[str, int]  # benchmark, shots
SCANNET = tuple((f"fs-scannet-{split}", shots) for split in (1, 2) for shots in (1, 3, 5))
SUNRGBD = tuple(("fs-sunrgbd", shots) for shots in range(1, 6))
THREE, FIVE = ("fs-scannet-1", 3), ("fs-scannet-1", 5)


@dataclass(frozen=True)
class Printed:
    """One printed table: for each row's method, one "AP25/AP50" for each column."""

    title: str
    columns: tuple[Column, ...]
    rows: dict[str, str]
    classes: str = "novel"  # which classes the figures are the mean of

    def figure(self, row: str, column: Column) -> tuple[float, float] | None:
        if row not in self.rows or column not in self.columns:
            return None
        ap25, ap50 = self.rows[row].split()[self.columns.index(column)].split("/")
        return float(ap25), float(ap50)


# A row is a method, then any settings that differ from the method's, as `fewbox train --method` takes them.
PRINTED = {
    "protovote-1": Printed(
        "Prototypical VoteNet, Table 1: FS-ScanNet",
        SCANNET,
        {
            "votenet": "9.21/3.14 22.64/9.04 24.93/12.82 4.92/0.94 15.86/3.15 20.72/6.13",
            "tfa": "0.48/0.09 8.07/1.03 16.36/7.91 1.00/0.15 2.64/0.22 5.71/2.40",
            "pt-tfa": "2.58/1.04 10.37/2.13 17.21/8.94 2.13/0.56 4.85/1.25 7.25/2.49",
            "meta-votenet": "11.01/4.20 25.73/10.99 26.68/14.40 6.06/1.01 16.93/4.51 23.83/7.17",
            "protovote": "15.34/8.25 31.25/16.01 32.25/19.52 11.01/2.21 21.14/8.39 28.52/12.35",
        },
    ),
    "protovote-2": Printed(
        "Prototypical VoteNet, Table 2: FS-SUNRGBD",
        SUNRGBD,
        {
            "votenet": "5.46/0.22 6.52/0.77 13.73/2.20 20.47/4.50 22.99/5.90",
            "tfa": "1.41/0.03 3.70/0.78 4.03/1.09 7.91/2.10 8.50/2.81",
            "pt-tfa": "3.40/0.51 5.13/1.22 7.94/2.31 10.05/3.12 11.32/4.01",
            "meta-votenet": "7.04/0.98 9.23/1.34 16.24/3.12 20.10/4.69 24.41/6.05",
            "protovote": "12.39/1.52 14.54/3.05 21.51/6.13 24.78/7.17 29.95/8.16",
        },
    ),
    "protovote-3": Printed(
        "Prototypical VoteNet, Table 3: each module",
        (THREE, FIVE),
        {
            "votenet": "22.64/9.04 24.93/12.82",
            "protovote:proposals=none": "27.43/13.63 28.44/16.45",
            "protovote:seeds=none": "28.76/14.04 30.13/17.51",
            "protovote": "31.25/16.01 32.25/19.52",
        },
    ),
    "protovote-4": Printed(
        "Prototypical VoteNet, Table 4: self-learned prototypes",
        (THREE,),
        {
            "protovote": "31.25/16.01",
            "protovote:seeds=learned": "28.34/14.01",
            "protovote:proposals=learned": "27.45/13.67",
        },
    ),
    "protovote-5": Printed(
        "Prototypical VoteNet, Table 5: size of the bank",
        (THREE,),
        {
            "protovote:bank_size=30": "29.98/15.01",
            "protovote:bank_size=60": "30.24/15.54",
            "protovote:bank_size=90": "31.10/15.98",
            "protovote": "31.25/16.01",
            "protovote:bank_size=150": "31.01/15.89",
        },
    ),
    "protovote-6": Printed(
        "Prototypical VoteNet, Table 6: momentum",
        (THREE,),
        {
            "protovote:momentum=0.2": "29.50/14.65",
            "protovote:momentum=0.9": "30.55/15.15",
            "protovote:momentum=0.99": "30.71/15.30",
            "protovote:momentum=0.999": "31.01/15.89",
            "protovote:momentum=0.9999": "30.90/15.79",
        },
    ),
    "protovote-7": Printed(
        "Prototypical VoteNet, Table 7: TFA with the shots in its first stage",
        SCANNET,
        {
            "tfa": "0.48/0.09 8.07/1.03 16.36/7.91 1.00/0.15 2.64/0.22 5.71/2.40",
            "tfa-joint": "10.38/3.96 23.77/9.83 26.02/13.96 5.12/0.95 16.23/3.72 21.89/6.76",
            "protovote": "15.34/8.25 31.25/16.01 32.25/19.52 11.01/2.21 21.14/8.39 28.52/12.35",
        },
    ),
    "protovote-8": Printed(
        "Prototypical VoteNet, Table 8: methods borrowed from images",
        (THREE, FIVE),
        {
            "groupfree-defrcn": "25.22/10.90 26.42/14.01",
            "groupfree-fadi": "25.73/11.02 27.12/14.32",
            "3detr-defrcn": "26.01/10.95 26.88/14.45",
            "3detr-fadi": "26.24/11.12 26.93/15.22",
            "protovote": "31.25/16.01 32.25/19.52",
        },
    ),
    "pvae-1": Printed(
        "Prototypical VAE, Table 1: FS-ScanNet",
        SCANNET,
        {
            "votenet": "11.72/8.02 21.13/9.57 28.63/15.69 8.79/1.71 18.19/5.52 22.68/11.64",
            "generalized-fs3d": "12.03/8.19 24.90/10.26 29.29/16.67 9.19/1.87 19.41/6.80 25.18/12.74",
            "pointcontrast": "12.59/8.52 20.12/11.16 25.83/15.49 9.55/1.97 18.44/5.23 20.06/10.19",
            "fractal": "11.81/7.57 21.38/10.11 24.66/14.73 9.16/1.68 15.65/4.88 20.35/10.26",
            "meta-det3d": "10.28/4.03 23.42/10.64 25.65/13.88 5.21/1.32 15.44/4.37 22.13/7.09",
            "protovote": "15.34/8.25 31.25/16.01 32.25/19.52 11.01/2.21 21.14/8.39 28.52/12.35",
            "pvae": "16.00/10.22 31.60/19.37 32.84/22.39 12.66/4.15 21.27/10.09 31.70/14.43",
        },
    ),
    "pvae-2": Printed(
        "Prototypical VAE, Table 2: FS-SUNRGBD",
        SUNRGBD,
        {
            "votenet": "5.46/0.22 6.52/0.77 13.73/2.20 20.47/4.50 22.99/5.90",
            "generalized-fs3d": "6.81/1.58 12.21/2.02 17.52/4.69 22.12/5.97 22.84/6.76",
            "pointcontrast": "7.03/1.17 8.16/2.33 20.32/4.19 21.13/4.49 21.03/6.71",
            "fractal": "7.54/1.39 9.16/3.01 21.08/4.25 21.23/5.68 22.01/6.77",
            "meta-det3d": "6.77/0.73 8.29/1.21 15.37/2.99 19.60/4.67 24.22/5.68",
            "protovote": "12.39/1.52 14.54/3.05 21.51/6.13 24.78/7.17 29.95/8.16",
            "pvae": "14.36/2.42 22.28/4.30 27.70/8.73 31.55/13.84 33.21/13.98",
        },
    ),
    "pvae-3": Printed(
        "Prototypical VAE, Table 3: base classes (the paper names no K; 5 is run)",
        (FIVE, ("fs-scannet-2", 5), ("fs-sunrgbd", 5)),
        {
            "votenet": "57.96/32.60 54.63/35.76 47.77/26.78",
            "protovote": "53.83/28.20 51.22/32.41 46.07/25.26",
            "pvae": "58.16/32.69 56.05/38.77 47.92/27.75",
        },
        classes="base",
    ),
    "pvae-4": Printed(
        "Prototypical VAE, Table 4: each module",
        (THREE, FIVE),
        {
            "votenet": "21.13/9.57 28.63/15.69",
            "pvae:proposals=none": "29.69/15.18 33.48/22.18",
            "pvae:seeds=none": "27.11/18.88 31.92/21.91",
            "pvae": "31.60/19.37 32.84/22.39",
        },
    ),
    "pvae-5": Printed(
        "Prototypical VAE, Table 5: proto, AE or VAE",
        (THREE, FIVE),
        {
            "protovote:proposals=none": "25.71/13.57 29.04/17.17",
            "pvae:seeds=ae:proposals=none": "29.57/14.48 33.14/19.16",
            "pvae:proposals=none": "29.69/15.18 33.48/22.18",
            "protovote:seeds=none": "26.14/17.43 31.13/19.16",
            "pvae:seeds=none:proposals=ae": "26.56/17.98 31.61/21.45",
            "pvae:seeds=none": "27.11/18.88 31.92/21.91",
        },
    ),
    "pvae-6": Printed(
        "Prototypical VAE, Table 6: number of geometric prototypes",
        (FIVE,),
        {
            "pvae:bank_size=16": "22.19/6.48",
            "pvae:bank_size=32": "28.59/14.52",
            "pvae:bank_size=64": "31.78/18.51",
            "pvae:bank_size=256": "32.06/20.30",
            "pvae": "32.84/22.39",
        },
    ),
}
