"""What the authors report on Hyper-Skin, and the files that they and the challenge released."""

from hyperskin_lit.reports.sheets import Cell, Column

TABLE_2 = Column(
    "Published on Hyper-Skin", ("published_on_hyper_skin", "published_on_hyper_skin_std"), "{:.4f} ± {:.4f}"
)
VARIANTS = Column("Published on Hyper-Skin", ("published_on_hyper_skin",))

SAM: dict[str, Cell] = {
    "mstpp": (0.1182, 0.0200),
    "model_1": (0.1201, 0.0116),
    "model_2": (0.1183, 0.0124),
    "model_3": (0.1179, 0.0129),
}
GAINS: dict[str, Cell] = {
    "bottleneck": "about 0.024 lower (training set)",
    "bottleneck_denoised": "about 0.032 lower (training set)",
}
CHECKPOINTS = {
    "mstpp": "mstpp.pt",
    "model_1": "Model_1.pth",
    "model_2": "Model_2.pth",
    "model_3": "Model_3.pth",
}
