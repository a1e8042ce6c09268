"""Tables, pictures and HTML reports. matplotlib loads only when something is drawn."""

from hyperskin_lit.reports.example import Example, shrink
from hyperskin_lit.reports.page import write_report
from hyperskin_lit.reports.picture import write_picture
from hyperskin_lit.reports.tables import score_table, write_per_image

__all__ = ["Example", "score_table", "shrink", "write_per_image", "write_picture", "write_report"]
