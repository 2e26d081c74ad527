"""The one chart: bars of tasks finished a second."""

from html import escape

_LEFT, _WIDTH, _BAR = 300, 400, 22


def chart(groups: dict[str, dict[str, float]]) -> str:
    scale = _WIDTH / max(value for bars in groups.values() for value in bars.values())
    parts, y = [], 8
    for name, bars in groups.items():
        parts.append(f'<text x="16" y="{y + 20}" font-weight="600">{escape(name)}</text>')
        y += 30
        for product, value in bars.items():
            colour, end = "#dd4a1f" if product.startswith("Dibs") else "#a39b90", _LEFT + value * scale
            parts.append(
                f'<text x="{_LEFT - 8}" y="{y + 14}" text-anchor="end" font-size="12">{escape(product)}</text>'
            )
            parts.append(f'<rect x="{_LEFT}" y="{y}" width="{end - _LEFT:.0f}" height="18" rx="3" fill="{colour}"/>')
            parts.append(f'<text x="{end + 6:.0f}" y="{y + 14}">{value:,.0f}</text>')
            y += _BAR
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {y + 14}" role="img" fill="#26211d"'
        ' font-family="system-ui, sans-serif" font-size="14"><title>Tasks finished a second</title>'
        '<rect width="100%" height="100%" rx="8" fill="#faf7f2"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )
