"""A minimal SVG canvas. It draws its own background, so that it is legible in light and dark themes."""

from html import escape

WIDTH = 800
MARGIN = 24

STYLE = """
text { font: 13px system-ui, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
.title { font-size: 17px; font-weight: 600 } .strong { font-weight: 600 }
.note { font-size: 12px; fill: #59636e } .end { text-anchor: end } .middle { text-anchor: middle }
.card { fill: #ffffff; stroke: #d1d9e0 } .rule { fill: #d1d9e0 }
.native { fill: #8c959f } .epoll { fill: #a475f9 } .go { fill: #1f9fcf } .goro { fill: #e8690b }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .note { fill: #9198a1 }
  .card { fill: #0d1117; stroke: #3d444d } .rule { fill: #3d444d }
}
"""


class Canvas:
    def __init__(self, title: str, subtitle: str) -> None:
        self.title = title
        self.shapes: list[str] = []
        self.add_text(MARGIN, 34, title, "title")
        self.add_text(MARGIN, 54, subtitle, "note")

    def add_text(self, x: float, y: float, text: str, style: str = "") -> None:
        self.shapes.append(f'<text x="{x:.1f}" y="{y:.1f}" class="{style}">{escape(text)}</text>')

    def add_rectangle(self, x: float, y: float, width: float, height: float, style: str) -> None:
        size = f'width="{width:.1f}" height="{height:.1f}"'
        self.shapes.append(f'<rect x="{x:.1f}" y="{y:.1f}" {size} class="{escape(style)}"/>')

    def render(self, bottom: float, footnote: str) -> str:
        self.add_text(MARGIN, bottom + 22, footnote, "note")
        height = round(bottom) + 38
        size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">',
                f"<title>{escape(self.title)}</title>",
                f"<style>{STYLE}</style>",
                f'<rect x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="8" class="card"/>',
                *self.shapes,
                "</svg>\n",
            ]
        )
